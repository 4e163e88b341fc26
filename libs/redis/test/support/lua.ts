import { FORMAT_VERSION } from '#redis';
import { bundle } from '../../src/scripts/bundle.js';
import { argumentsOf, encodeInput } from '../../src/scripts/run.js';

/** Makes a function of Lua that requires our modules and ends in `Script.run`, as a command does. */
export function luaCommand(name, source, edit = (bundled) => bundled) {
  const script = bundle(name, source);
  const command = `test:${name}`;
  return async ({ raw, keys, clock }, given = {}) => {
    if (!(command in raw))
      raw.defineCommand(command, { numberOfKeys: 2, lua: edit(script.source) });
    const call = { keys, input: encodeInput(given), now: clock?.(), version: FORMAT_VERSION };
    const [, result] = await raw[command](...argumentsOf(call)).catch((error) => {
      throw new Error(script.locate(error.message));
    });
    return JSON.parse(result)[0];
  };
}
