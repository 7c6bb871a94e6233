// What the suite starts as its "client". It hands the scenario to client.conformance, which acts.
const { SCENARIO_RUNNER, MCP_CONFORMANCE_SCENARIO, MCP_CONFORMANCE_CONTEXT = '{}' } = process.env;
const scenario = {
  ...JSON.parse(MCP_CONFORMANCE_CONTEXT),
  name: MCP_CONFORMANCE_SCENARIO,
  url: process.argv.at(-1),
};
const { ok } = await fetch(SCENARIO_RUNNER, { method: 'POST', body: JSON.stringify(scenario) });
process.exitCode = ok ? 0 : 1;
