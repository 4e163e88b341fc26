// Node runs a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** `setTimeout` for any length of time. Returns the function that cancels it. */
export function after(ms: number, action: () => void): () => void {
  let timer: NodeJS.Timeout;
  const arm = (left: number): void => {
    timer =
      left > LONGEST_TIMER_MS
        ? setTimeout(arm, LONGEST_TIMER_MS, left - LONGEST_TIMER_MS)
        : setTimeout(action, Math.max(left, 0));
  };
  arm(ms);
  return () => {
    clearTimeout(timer);
  };
}

/** Milliseconds on a clock that never steps, and that all processes on the host share. */
export function monotonic(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}
