import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export function isTypeScript(path: string): boolean {
  return /\.[cm]?tsx?$/.test(path);
}

/** Node's rule: the extension decides, or else the `type` of the nearest package.json. */
export function isCommonJs(path: string): boolean {
  const [, letter] = /\.([cm])[jt]sx?$/.exec(path) ?? [];
  if (letter) return letter === 'c';
  const manifest = findUp('package.json', path);
  if (!manifest) return true;
  const text = readFileSync(manifest, 'utf8').trim();
  return (JSON.parse(text) as { type?: string }).type !== 'module';
}

function findUp(name: string, path: string): string | undefined {
  return foldersAbove(path)
    .map((folder) => join(folder, name))
    .find((file) => existsSync(file));
}

/** Nearest first. */
export function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === path ? [] : [folder, ...foldersAbove(folder)];
}
