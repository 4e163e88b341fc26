import { Command, InvalidArgumentError, Option } from 'commander';
import { invalid, MAX_PARTITIONS } from '#core';

export interface StoreFlags {
  redis?: string;
  prefix?: string;
  partitions?: number;
  dataDir: string;
  json?: boolean;
}

export interface ServiceFlags extends StoreFlags {
  logLevel: string;
  host: string;
  port?: number;
  alertWebhook?: string;
  alertAfter?: string;
  tracing?: boolean;
}

export const DEFAULT_PORT = 4747;

/** A command that works on a ledger. */
export function storeCommand(name: string, json = 'print JSON'): Command {
  return new Command(name)
    .addOption(new Option('--redis <url>', 'the Redis server').env('REDIS_URL'))
    .hook('preAction', refuseEmptyUrl)
    .option('--prefix <prefix>', 'what every key begins with (default: "cronledger")')
    .addOption(
      new Option('--partitions <count>', 'how many parts a new ledger is spread over (default: 1)')
        .env('CRONLEDGER_PARTITIONS')
        .argParser(between(1, MAX_PARTITIONS)),
    )
    .option(
      '--data-dir <folder>',
      'with no --redis, where the private Redis is kept',
      '.cronledger',
    )
    .option('--json', json);
}

// An unset shell variable must not turn a deployment into one with a private Redis.
function refuseEmptyUrl(command: Command): void {
  if (command.getOptionValueSource('redis') === 'cli' && command.getOptionValue('redis') === '') {
    throw invalid('expected a URL, got ""', ['--redis']);
  }
}

/** A command that runs until it is told to stop. */
export function serviceCommand(name: string, serves?: 'serves'): Command {
  const levels = ['debug', 'info', 'warn', 'error'];
  return storeCommand(name, 'log JSON even on a terminal')
    .addOption(
      new Option('--log-level <level>', 'the least to log').choices(levels).default('info'),
    )
    .option(
      '--port <port>',
      `${serves ? `serve here (default: ${DEFAULT_PORT})` : 'answer /healthz, /readyz and /metrics here'}; 0 picks a free one`,
      between(0, 65_535),
    )
    .addOption(
      new Option('--alert-webhook <url>', 'post alerts here').env('CRONLEDGER_ALERT_WEBHOOK'),
    )
    .option(
      '--alert-after <duration>',
      'how long a schedule must be overdue or a worker missing (default: 15s)',
    )
    .option('--tracing', 'make OpenTelemetry spans, with an SDK loaded by NODE_OPTIONS')
    .option(
      '--host <address>',
      'the address for --port; any but loopback needs CRONLEDGER_TOKEN',
      '127.0.0.1',
    );
}

export function between(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function addPair(
  text: string,
  earlier: Record<string, string> = {},
): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined)
    throw new InvalidArgumentError('Expected name=value.');
  return { ...earlier, [name]: value };
}
