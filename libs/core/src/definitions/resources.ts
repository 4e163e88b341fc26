import { z } from 'zod';
import { expected, strict } from './schema.js';

/** Kubernetes quantities, such as `{ cpu: '500m', memory: '256Mi' }`. */
export interface Quantities {
  /** A number of cores, such as `2` or `'500m'`. */
  cpu?: string | number;
  /** A number of bytes, such as `'256Mi'`. */
  memory?: string | number;
}

/** What an attempt needs and may use, written as for a Kubernetes container. */
export interface Resources {
  /** What a worker must have free to start an attempt. A missing request is the limit. */
  requests?: Quantities;
  /** The most that an attempt may use. `memory` is enforced; `cpu` is not. */
  limits?: Quantities;
}

/** Thousandths of a core, and bytes. */
export interface Amounts {
  cpu?: number;
  memory?: number;
}

export const RESOURCE_NAMES = ['cpu', 'memory'] as const;

const SUFFIXES = new Map([
  ['', 1],
  ['m', 1e-3],
  ...['k', 'M', 'G', 'T'].map((suffix, index) => [suffix, 1000 ** (index + 1)] as const),
  ...['Ki', 'Mi', 'Gi', 'Ti'].map((suffix, index) => [suffix, 1024 ** (index + 1)] as const),
]);

// Lua's JSON keeps 14 digits.
const MAX_AMOUNT = 1e14 - 1;

function amountOf(name: keyof Amounts, quantity: string | number): number {
  const [, digits, suffix = ''] =
    /^(\d*\.?\d+(?:e\d+)?) ?([a-z]*)$/i.exec(String(quantity).trim()) ?? [];
  // Kubernetes reads a memory of 128m as 0.128 bytes, which nobody has ever meant.
  const fits = name === 'cpu' ? suffix === '' || suffix === 'm' : suffix !== 'm';
  const unit = fits ? (SUFFIXES.get(suffix) ?? NaN) : NaN;
  return Math.round(Number(digits) * unit * (name === 'cpu' ? 1000 : 1));
}

function quantity(name: keyof Amounts, what: string): z.ZodType<string | number | undefined> {
  const error = expected(what);
  const valid = (value: string | number): boolean => amountOf(name, value) <= MAX_AMOUNT;
  return z.optional(z.union([z.string(), z.number()], error).refine(valid, error));
}

export const quantities = strict({
  cpu: quantity('cpu', 'a number of cores, such as 2, 0.5 or 500m'),
  memory: quantity('memory', 'an amount of memory, such as 256Mi, 4Gi or 500M'),
}).partial();

export const resources = strict({
  requests: z.optional(quantities),
  limits: z.optional(quantities),
}).superRefine((given, context) => {
  const [requests, limits] = [toAmounts(given.requests), toAmounts(given.limits)];
  for (const name of RESOURCE_NAMES) {
    if ((requests[name] ?? 0) > (limits[name] ?? Infinity)) {
      const message = 'the request is above the limit; lower it, or raise the limit';
      context.addIssue({ code: 'custom', path: ['requests', name], message });
    }
  }
});

export function toAmounts(given: Quantities = {}): Amounts {
  const amounts: Amounts = {};
  for (const name of RESOURCE_NAMES) {
    if (given[name] !== undefined) amounts[name] = amountOf(name, given[name]);
  }
  return amounts;
}
