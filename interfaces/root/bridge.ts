// The bridge has no settings, storage or features to wire, and loads none of them.
export { startBridge } from '../../infrastructure/bridge/bridge.js';
