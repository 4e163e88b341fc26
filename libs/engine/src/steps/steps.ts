import { z } from 'zod';
import {
  type ChildOutcome,
  checkWait,
  InputError,
  invalid,
  is,
  isJob,
  NonRetryableError,
  quote,
  type StepKind,
  validateResult,
  within,
} from '#core';
import { stepId, type StepRefusal, type StepWrite, type WrittenStep } from '#redis';
import type { Call } from '../executors/executor.js';
import { toRequests } from '../runs/enqueue.js';
import { SampledContext } from '../support/sampled-context.js';
import { MAX_STEPS, MAX_CHILDREN, toStoredJson } from './limits.js';
import type { StepContext } from './methods.js';
import { Pass, type Settled } from './pass.js';

type Found = (WrittenStep & { run?: string }) | undefined;

const TOO_MANY = `a run may have at most ${MAX_STEPS} steps; give some of the work to children`;

const receiveOptions = is.strict({ timeout: z.optional(is.duration), as: z.optional(is.name) });
const childrenOptions = is.strict({ failFast: z.optional(is.flag) });
const messageNames = z
  .array(is.name)
  .min(1, 'expected a name')
  .max(20, 'expected at most 20 names');

/** The name of the step whose function is calling, with the steps that it is one of. */
const current = new SampledContext<{ steps: Steps; name: string }>();

/** Does what a handler's `step`, `sleep`, `receive` and `children` ask, for one attempt. */
export class Steps {
  readonly pass: Pass;
  /** A mistake that fails the run, even if the handler catches it. */
  fault: Error | undefined;
  /** The last step whose function has thrown. */
  failed: { name: string; error: unknown } | undefined;
  readonly #used = new Set<string>();
  readonly #calling: string[] = [];
  #stored: Promise<Map<string, Found>> | undefined;
  /** The step whose function has been called, and has yet to return or await. */
  #onStack: string | undefined;
  #count: number;

  constructor(
    private readonly call: Call,
    onSuspend: () => void,
  ) {
    this.pass = new Pass(onSuspend);
    this.#count = call.grant.steps ?? 0;
  }

  step(name: string, work: (step: StepContext) => unknown): Promise<unknown> {
    return this.#begin('step', name, async (id, found) => {
      const step = found ?? (await this.#callAndStore(id, name, work));
      return { ...step, value: () => parsed(step.result) };
    });
  }

  sleep(name: string, given: unknown): Promise<unknown> {
    return this.#begin('sleep', name, async (id, found) => {
      const wait = checkWait(given);
      const until = typeof wait === 'number' ? { delayMs: wait } : { at: wait.getTime() };
      return found?.finishedAt ? found : this.#write({ id, kind: 'sleep', wait: until });
    });
  }

  receive(given: unknown, options: { as?: string } = {}): Promise<unknown> {
    const names: unknown[] = [given].flat();
    const name = options.as ?? names.join(' or ').slice(0, 200).toWellFormed();
    return this.#begin('receive', name, async (id, found) => {
      const messages = is.parse(messageNames, names);
      const { timeout: delayMs } = is.parse(receiveOptions, options);
      const wait = delayMs === undefined ? undefined : { delayMs };
      const step = found?.finishedAt
        ? found
        : await this.#write({ id, kind: 'receive', messages, wait });
      const { message, result } = step;
      const named = Array.isArray(given) ? { name: message } : {};
      return {
        ...step,
        value: () => (message === undefined ? null : { ...named, data: parsed(result) }),
      };
    });
  }

  children(name: string, runs: unknown, options: unknown = {}): Promise<unknown> {
    return this.#begin('children', name, async (id, found) => {
      const step = found?.finishedAt ? found : await this.#awaitChildren(id, found, runs, options);
      const value = async (): Promise<unknown> =>
        withParsedResults(
          await this.call.ask('readOutcomes', { id, count: step.count ?? 0 }),
          runs,
        );
      return { ...step, value };
    });
  }

  /** Input that is refused would be refused again, so it fails the run at once. */
  #begin(
    kind: StepKind,
    name: string,
    settle: (id: string, found: Found) => Promise<Settled>,
  ): Promise<unknown> {
    const refuse = (error: unknown): never => {
      if (!(error instanceof InputError) || this.failed?.error === error) throw error;
      throw new NonRetryableError(`${labelOf(kind, name)}: ${error.message}`);
    };
    return this.pass.begin(async (step) => {
      try {
        const id = stepId(this.call.grant.completion ?? 0, this.#take(kind, name));
        const found = (await this.#read()).get(id);
        if (found && found.kind !== kind)
          throw this.#fail(
            kind,
            name,
            `this name belongs to a run.${found.kind} of an earlier pass`,
          );
        if (!found && ++this.#count > MAX_STEPS) throw this.#fail(kind, name, TOO_MANY);
        if (kind !== 'step' && !found?.finishedAt && step.hasRivals)
          return { id, ask: () => settle(id, found).catch(refuse) };
        return await settle(id, found);
      } catch (error) {
        return refuse(error);
      }
    });
  }

  #take(kind: StepKind, name: string): string {
    if (this.fault) throw this.fault;
    within(['name'], () => is.parse(is.name, name));
    const outer = this.#onStack ?? (current.value?.steps === this ? current.value.name : undefined);
    if (kind !== 'step' && outer !== undefined && this.#calling.includes(outer))
      throw this.#fail(kind, name, `a wait cannot be inside the step ${quote(outer)}`);
    if (this.#used.has(name)) {
      const fix = kind === 'receive' ? 'name this one with { as }' : 'give each its own';
      throw this.#fail(kind, name, `this name is used twice in one pass of the handler; ${fix}`);
    }
    this.#used.add(name);
    return name;
  }

  #read(): Promise<Map<string, Found>> {
    const { grant, ask } = this.call;
    return (this.#stored ??= Promise.resolve(grant.steps ? ask('read', {}) : []).then(
      (steps) => new Map(steps.map((step) => [step.id, step])),
    ));
  }

  async #callAndStore(
    id: string,
    name: string,
    work: (step: StepContext) => unknown,
  ): Promise<WrittenStep> {
    if (typeof work !== 'function')
      throw this.#fail('step', name, `expected a function, got ${quote(work)}`);
    const { grant, stop } = this.call;
    const completion = grant.completion === undefined ? '' : `/${grant.completion}`;
    const context = { idempotencyKey: `${grant.idempotencyKey}${completion}/${name}` };
    const began = performance.now();
    let value: unknown;
    try {
      this.#calling.push(name);
      this.call.enterStep(name);
      stop.throwIfOrdered();
      value = await current.run({ steps: this, name }, () => {
        this.#onStack = name;
        const returned = new Promise((resolve) => resolve(work(stop.lendSignal(context))));
        this.#onStack = undefined;
        return returned;
      });
    } catch (error) {
      // The handler may try it again.
      this.#used.delete(name);
      this.#count--;
      this.failed = { name, error };
      throw error;
    } finally {
      this.#calling.splice(this.#calling.indexOf(name), 1);
      this.call.enterStep(this.#calling.at(-1) ?? false);
    }
    const result = within(['result'], () => toStoredJson(value));
    return this.#write({ id, kind: 'step', result, ms: Math.round(performance.now() - began) });
  }

  async #awaitChildren(
    id: string,
    found: Found,
    runs: unknown,
    options: unknown,
  ): Promise<WrittenStep> {
    if (found?.run === this.call.grant.id) return this.#write({ id, kind: 'children' });
    const { failFast = false } = is.parse(childrenOptions, options);
    if (Array.isArray(runs) && runs.length > MAX_CHILDREN)
      throw invalid(`a call may have at most ${MAX_CHILDREN} children`);
    const requests = await toRequests(runs);
    if (found && found.count !== requests.length) {
      const message = `the run that this one retries had ${found.count ?? 0} children here, not ${requests.length}; retry it with fromScratch`;
      throw invalid(message);
    }
    this.call.stop.throwIfOrdered();
    const inherited = found !== undefined;
    return this.#accept(await this.call.ask('makeChildren', { id, requests, failFast, inherited }));
  }

  async #write(write: StepWrite): Promise<WrittenStep> {
    return this.#accept(await this.call.ask('write', write));
  }

  async #accept(answer: WrittenStep | { refusal: StepRefusal }): Promise<WrittenStep> {
    if (!('refusal' in answer)) return answer;
    if (answer.refusal === 'limit') throw (this.fault ??= new NonRetryableError(TOO_MANY));
    if (answer.refusal === 'full') throw new Error('Redis is full, so no child has been made');
    // The worker hears of that with its next heartbeat.
    await this.call.stop.ordered;
    throw this.call.stop.signal.reason;
  }

  #fail(kind: StepKind, name: string, message: string): Error {
    return (this.fault ??= new NonRetryableError(`${labelOf(kind, name)}: ${message}`));
  }
}

function labelOf(kind: StepKind, name: unknown): string {
  return `run.${kind}(${quote(name)})`;
}

function parsed(json: string | undefined): unknown {
  return json === undefined ? undefined : JSON.parse(json);
}

/** As `runs.result` does, for the children whose job has a `result` schema. */
async function withParsedResults(
  outcomes: (ChildOutcome | null)[],
  runs: unknown,
): Promise<ChildOutcome[]> {
  const all: ChildOutcome[] = [];
  for (const [index, outcome] of outcomes.entries()) {
    if (!outcome) throw new NonRetryableError('the outcome of a child has been lost from Redis');
    const job: unknown = (runs as ({ job?: unknown } | undefined)[])[index]?.job;
    if (outcome.state === 'succeeded' && isJob(job) && job.resultSchema)
      outcome.result = await validateResult(job.resultSchema, outcome.result);
    all.push(outcome);
  }
  return all;
}
