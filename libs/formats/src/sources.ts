import { readdir, realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Budget, costOfText } from './budget.js';
import type { Decoded } from './text.js';
import { parseYaml, type YamlDocument } from './yaml.js';

export const STANDARD_INPUT = '-';

/** A file that was named, or found in a folder that was. */
export interface Found {
  /** As shown in messages. */
  file: string;
  /** Absolute. */
  path: string;
  /** The absolute path that was named: the file's own, or its folder's. */
  root: string;
}

export class Source implements Found {
  readonly file: string;
  readonly path: string;
  readonly root: string;
  /** The other files that it draws on. */
  readonly includes: string[] = [];
  readonly text: string;
  readonly isDamaged: boolean;
  #documents: YamlDocument[] | undefined;

  constructor(
    found: Found,
    private readonly budget: Budget,
    { text, isDamaged }: Decoded = { text: '', isDamaged: false },
  ) {
    ({ file: this.file, path: this.path, root: this.root } = found);
    this.text = text;
    this.isDamaged = isDamaged;
    this.spend(costOfText(text));
  }

  /** Accounts for memory that reading this file takes. */
  readonly spend = (bytes: number): void => this.budget.spend(bytes, this.file);

  /** Throws unless the text is YAML or JSON. */
  get documents(): YamlDocument[] {
    return (this.#documents ??= parseYaml(this.text, this.spend));
  }
}

// Names without a dot are those of /etc/cron.d.
const CANDIDATE = /^[^.]*$|\.(ya?ml|json|sls|conf|crontab|cron|tab)$/i;

// Dots also hide the copies that Kubernetes keeps inside a mounted ConfigMap.
const HIDDEN = /^[.#]|~$|^node_modules$/;

/** The files that the paths stand for, each once, and the others that their folders hold. */
export async function findFiles(paths: string[]): Promise<{ found: Found[]; others: Found[] }> {
  const found = new Map<string, Found>();
  const others: Found[] = [];
  const walked = new Set<string>();

  const visit = async (file: string, root: string, wanted: boolean): Promise<void> => {
    const path = resolve(file);
    // What cannot be examined is reported when it is read.
    const stats = file === STANDARD_INPUT ? undefined : await stat(path).catch(() => undefined);
    if (!stats?.isDirectory()) {
      const shown = file === STANDARD_INPUT ? '<stdin>' : file;
      if (!wanted || (path !== root && stats && !stats.isFile())) others.push({ file, path, root });
      else if (!found.has(path) || path === root) found.set(path, { file: shown, path, root });
      return;
    }
    const real = await realpath(path);
    if (walked.has(real)) return;
    walked.add(real);
    for (const name of (await readdir(path)).sort()) {
      if (!HIDDEN.test(name)) await visit(join(file, name), root, CANDIDATE.test(name));
    }
  };

  for (const given of paths) await visit(given, resolve(given), true);
  return { found: [...found.values()], others: others.filter(({ path }) => !found.has(path)) };
}
