import { invalid, messageOf, refuseLongNumbers } from '#core';

/** Reads an option whose value is JSON. `what` is as in "a payload". */
export function readJson(json: string | undefined, flag: string, what: string): unknown {
  try {
    return json === undefined ? undefined : JSON.parse(json, refuseLongNumbers);
  } catch (error) {
    // Parsing overflows the stack on text that is far too deep.
    if (error instanceof RangeError) throw invalid(`${what} nests at most 100 deep`, [flag]);
    throw invalid(`expected JSON, such as '{"team":"ops"}': ${messageOf(error)}`, [flag]);
  }
}
