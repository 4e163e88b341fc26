import { z } from 'zod';
import { expected, oneOf, strict, wholeNumber } from './schema.js';

/**
 * `FailJob` ends the run, `Ignore` retries without counting the failure, and `Count` is an ordinary
 * failure.
 */
export type FailureAction = 'FailJob' | 'Ignore' | 'Count';

/** Kubernetes' `podFailurePolicy`, for exit codes. The first rule that matches decides. */
export interface FailurePolicy {
  /** Each rule gives the action to take for some exit codes. `operator` is `In` by default. */
  rules: {
    action: FailureAction;
    onExitCodes: { operator?: 'In' | 'NotIn'; values: number[] };
  }[];
}

const onExitCodes = strict({
  operator: z.optional(oneOf(['In', 'NotIn'])),
  values: z
    .array(wholeNumber(0, 255), expected('a list of exit codes'))
    .min(1, expected('at least one exit code'))
    .max(256, 'expected at most 256 exit codes'),
}).refine(({ operator, values }) => operator === 'NotIn' || !values.includes(0), {
  path: ['values'],
  error: 'exit code 0 is a success, so no rule can match it',
});

const rule = strict({
  action: oneOf(['FailJob', 'Ignore', 'Count']),
  onExitCodes: z.preprocess(
    (input) => (Array.isArray(input) ? { values: input } : input),
    onExitCodes,
  ),
});

export const failurePolicy: z.ZodType<FailurePolicy> = z.preprocess(
  (input) => (Array.isArray(input) ? { rules: input } : input),
  strict({
    rules: z.array(rule, expected('a list of rules')).max(20, 'expected at most 20 rules'),
  }),
);

export function failureAction(policy: FailurePolicy | undefined, exitCode: number): FailureAction {
  const matching = policy?.rules.find(
    ({ onExitCodes: { operator = 'In', values } }) =>
      values.includes(exitCode) === (operator === 'In'),
  );
  return exitCode === 0 ? 'Count' : (matching?.action ?? 'Count');
}
