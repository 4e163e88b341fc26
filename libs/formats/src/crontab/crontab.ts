import { createHash } from 'node:crypto';
import { InputError, MAX_PROBLEMS, type Problem, quote } from '#core';
import { COSTS } from '../budget.js';
import { Draft, orRefusal, type Reader, type Reading, remarks } from '../reading.js';
import type { Source } from '../sources.js';
import { mentionsTemplate, UNRENDERED } from '../template.js';
import { DAMAGED, isDamaged } from '../text.js';
import { type Entry, isComment, parseLine, splitInput } from './lines.js';
import { firstColumn, isUserName } from './user-column.js';

/** A system crontab has a user between the time and the command, as do the files in cron.d. */
type Form = 'user' | 'system' | 'cron.d' | 'unknown';

// cron lets runs overlap and background work go on, never retries, and does not make up for a minute that it missed.
const DEFAULTS = {
  concurrencyPolicy: 'Allow',
  backoffLimit: 0,
  catchUpWindowSeconds: 60,
  waitForBackground: true,
};

const VARIABLE_NOTICES = new Map([
  ['MAILTO', 'no mail is sent; "cronledger logs" has the output'],
  ['MAILFROM', 'no mail is sent'],
  ['TZ', 'as in cron, this reaches the commands but does not move their times; CRON_TZ does'],
  ['RANDOM_DELAY', 'each tick gets a delay of its own; cronie picks one when it starts'],
]);

// What cronie's ~ picks from when a side is left out.
const BOUNDS = [
  [0, 59],
  [0, 23],
  [1, 28],
  [1, 12],
  [0, 6],
];

const WHICH_FORM =
  'pass --format system-crontab if the lines name a user, or --format crontab if not';

export function isCrontabLine(line: string): boolean {
  return 'when' in (parseLine(line) ?? {});
}

export function startsAsCrontab(text: string): boolean {
  const lines = text.split('\n');
  const first = lines.find((line) => !isComment(line));
  return first !== undefined && parseLine(first) !== undefined && lines.some(isCrontabLine);
}

export function isMostlyCron(text: string): boolean {
  const lines = text.split('\n').filter((line) => !isComment(line));
  return lines.filter(parseLine).length * 2 >= lines.length;
}

export function crontabReader(form: Form): Reader {
  return (sources) => {
    const uses = new Map<string, number>();
    return sources.flatMap((source) => new Crontab(source, form, uses).read());
  };
}

class Crontab {
  readonly #notices: Problem[] = [];
  readonly #variables = new Map<string, { value: string; line: number }>();

  /** `uses` counts names, since cron runs a line that is there twice two times. */
  constructor(
    private readonly source: Source,
    private readonly form: Form,
    private readonly uses: Map<string, number>,
  ) {}

  read(): Reading[] {
    const { source } = this;
    const entries: (Entry & { line: number })[] = [];
    const readings: Reading[] = [];
    let refused = 0;
    for (const [index, text] of source.text.split('\n').entries()) {
      if (isComment(text)) continue;
      const [reading] = orRefusal(source, () => {
        const [line, parsed] = [index + 1, parseLine(text)];
        if (!parsed) {
          const expected =
            'this is not a cron line; expected five time fields and a command, NAME=value, or a # comment';
          if (isDamaged(text)) throw refusal(line, DAMAGED);
          throw refusal(line, mentionsTemplate(text) ? UNRENDERED : expected);
        }
        if ('when' in parsed) {
          entries.push({ ...parsed, line });
          return [this.#translate(parsed, line).toReading(source)];
        }
        source.spend(COSTS.value);
        this.#variables.set(parsed.name, { value: parsed.value, line });
        const notice = parsed.value && VARIABLE_NOTICES.get(parsed.name);
        if (notice) this.#notices.push({ line, path: [parsed.name], message: notice });
        return [];
      });
      if (reading) readings.push(reading);
      refused += reading?.problems.length ?? 0;
      if (refused >= MAX_PROBLEMS) break;
    }
    return [
      remarks(source, this.#notices, this.form === 'unknown' ? this.#doubts(entries) : []),
      ...readings,
    ];
  }

  /** One line that can have no user settles it for the others, unless they name a well-known one. */
  #doubts(entries: (Entry & { line: number })[]): Problem[] {
    const columns = entries.map(({ rest, line }) => ({
      line,
      word: quote(rest.split(/\s/)[0]),
      is: firstColumn(rest),
    }));
    const open = columns.filter(({ is }) => is === 'either');
    const doubt =
      columns.find(({ is }) => is === 'user') ??
      (open.length === columns.length ? open[0] : undefined);
    if (doubt)
      return [
        {
          line: doubt.line,
          path: [],
          message: `it is ambiguous whether ${doubt.word} is a user or a program; ${WHICH_FORM}`,
        },
      ];
    for (const { line, word } of new Map(
      open.reverse().map((column) => [column.word, column]),
    ).values())
      this.#note(
        line,
        `${word} is run as a program, not read as a user; --format crontab confirms it`,
      );
    return [];
  }

  #translate({ when, rest }: Entry, line: number): Draft {
    const [user, text = ''] =
      this.form === 'system' || this.form === 'cron.d'
        ? (/^(\S*)\s*(.*)/s.exec(rest) ?? []).slice(1)
        : [undefined, rest];
    const { command, stdin } = splitInput(text);
    // The word is not echoed, as it may be PASSWORD=….
    if (
      user &&
      ((!isUserName(user) && firstColumn(rest) !== 'user') ||
        (this.form === 'cron.d' && firstColumn(rest) === 'command'))
    )
      throw refusal(line, `expected a user after the time; ${WHICH_FORM}`);
    if (/^\{[{%]/.test(command)) throw refusal(line, UNRENDERED);
    if (command === '')
      throw refusal(
        line,
        `expected ${user === undefined ? '' : 'a user and '}a command after the time`,
      );
    if (/^([*?]|[\d,/*-]+(\s|$))/.test(user ?? command))
      throw refusal(line, 'a crontab has five time fields, and this line has more');
    if (command.startsWith('-'))
      throw refusal(
        line,
        `options such as ${quote(command.split(/\s/)[0])} are not read; remove it`,
      );
    if (user !== undefined)
      this.#note(line, `this runs as the worker's user, not as ${quote(user)}`);

    const place = (name: string): { path: string[]; line: number } => ({
      path: [name],
      line: this.#variables.get(name)?.line ?? line,
    });
    const { CRON_TZ, SHELL, ...others } = Object.fromEntries(
      [...this.#variables]
        .filter(([name, { value }]) => !this.#isDamagedAddress(name, value) || text.includes(name))
        .map(([name, { value }]) => [name, value]),
    );
    const env = { ...others, ...(SHELL && { SHELL }) };
    const delay = Number(others.RANDOM_DELAY ?? 0) * 60;
    const name = this.#nameOf(command, [
      when.join(' ').toLowerCase(),
      CRON_TZ,
      user,
      command,
      stdin,
    ]);
    return new Draft('schedules', name, { path: [], line })
      .set(this.#ruleOf(when, line))
      .set({ timeZone: CRON_TZ || undefined }, place('CRON_TZ'))
      .set({ jitterSeconds: delay === 0 ? undefined : delay }, place('RANDOM_DELAY'))
      .set({ command: SHELL && SHELL !== '/bin/sh' ? [SHELL, '-c', command] : command, stdin })
      .set({
        env: Object.keys(env).length > 0 ? env : undefined,
        workingDir: others.HOME || '~',
        ...DEFAULTS,
      });
  }

  /** No mail is sent, so such an address matters only to a command that names its variable. */
  #isDamagedAddress(name: string, value: string): boolean {
    return this.source.isDamaged && /^MAIL(TO|FROM)$/.test(name) && isDamaged(value);
  }

  #ruleOf(when: string[], line: number): Draft['fields'] {
    if (when[0]?.toLowerCase() === '@reboot') {
      this.#note(
        line,
        '@reboot becomes "runOnStart": one run when this line is first applied, and none at a boot',
      );
      return { runOnStart: true };
    }
    if (when.some((field) => field.includes('~')))
      this.#note(
        line,
        'a random time is picked once, for good; cronie picks again when it reloads',
      );
    const fields = when.map((field, index) => {
      const [first, last] = BOUNDS[index] ?? [];
      return field
        .replace(
          /(\d*)~(\d*)/g,
          (_, from: string, to: string) => `H(${from || String(first)}-${to || String(last)})`,
        )
        .replace('$', 'L');
    });
    // If either day field begins with *, cron wants both to match.
    const days = [when[2] ?? '*', when[4] ?? '*'];
    const all = days.some((field) => field.startsWith('*')) && !days.includes('*');
    return { cron: fields.join(' '), dayMatch: all ? 'all' : undefined };
  }

  /** From what the line says, never from where it stands. Stored schedules rely on this hash. */
  #nameOf(command: string, identity: unknown[]): string {
    // Never from a variable's value or a later argument, either of which may be a secret.
    const [program = '', argument = ''] = command
      .slice(0, 1000)
      .replace(/^cd\s[^;&]*(;|&&)\s*/, '')
      .replace(/^(\w+=("[^"]*"|'[^']*'|\S*)\s*)+/, '')
      .split(/\s+/);
    const path = /\.(sh|py|pl|php|rb|js)$/.test(argument) ? argument : program;
    const stem = /([\p{L}\p{N}_-]{1,40})[^/]*$/u.exec(path.replace(/.*\//, ''))?.[1] ?? 'cron';
    const name = `${stem}.${createHash('sha256').update(JSON.stringify(identity)).digest('hex').slice(0, 10)}`;
    const count = (this.uses.get(name) ?? 0) + 1;
    this.uses.set(name, count);
    return count > 1 ? `${name}.${count}` : name;
  }

  #note(line: number, message: string): void {
    this.#notices.push({ line, path: [], message });
  }
}

function refusal(line: number, message: string): InputError {
  return new InputError([{ line, path: [], message }]);
}
