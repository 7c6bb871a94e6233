const LF = 0x0a;
const CR = 0x0d;

/** Whatever a server ends its lines with, a blank line shows as one of these. */
const BLANK_LINES = ['\n\n', '\n\r', '\r\r'];

/** Whether `chunk`, which follows the byte `previous`, completes an event. */
export function endsEvent(previous: number | undefined, chunk: Buffer): boolean {
  const isSplit =
    previous === LF ? chunk[0] === LF || chunk[0] === CR : previous === CR && chunk[0] === CR;
  return isSplit || BLANK_LINES.some((blank) => chunk.includes(blank));
}

/** The length of the whole events that `bytes` begins with: about `wanted`, or one longer event. */
export function wholeEvents(bytes: Buffer, wanted: number): number {
  const last = Math.max(...BLANK_LINES.map((blank) => bytes.lastIndexOf(blank, wanted)));
  if (last >= 0) return last + 2;
  const firsts = BLANK_LINES.map((blank) => bytes.indexOf(blank, wanted)).filter((at) => at >= 0);
  return firsts.length > 0 ? Math.min(...firsts) + 2 : 0;
}
