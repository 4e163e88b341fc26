import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

// What `npm run` and vitest set would reach the tools under test, and a user has none of it.
const INHERITED = /^(npm_(package|lifecycle|config_(local_)?prefix)|VITEST|NODE_(ENV|PATH)$)/;

/** Runs a program in `cwd`, looking in its `node_modules/.bin` first. Never rejects for its status. */
export function run(cwd, [program, ...args], more = {}) {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name))),
    PATH: `${join(cwd, 'node_modules/.bin')}:${process.env.PATH}`,
    NO_COLOR: '1',
    REDIS_URL: '',
    ...more,
  };
  return new Promise((resolve) => {
    execFile(program, args, { cwd, env }, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/** Resolves to the output of a program that must succeed. */
export async function sh(cwd, ...command) {
  const { status, stdout, stderr } = await run(cwd, command);
  if (status !== 0) throw new Error(`${command.join(' ')}: ${status}\n${stdout}${stderr}`);
  return stdout;
}

/** Whatever is not text is written as JSON. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const text = typeof content === 'string' ? content : JSON.stringify(content, null, 2);
    writeFileSync(join(folder, name), text);
  }
}
