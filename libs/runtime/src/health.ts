/** Whether the parts of this process are getting their work done. */
export class Health {
  readonly #checks: (() => boolean | Promise<boolean>)[] = [];

  watch(check: () => boolean | Promise<boolean>): void {
    this.#checks.push(check);
  }

  async isReady(): Promise<boolean> {
    const results = await Promise.all(this.#checks.map(async (check) => check()));
    return results.length > 0 && results.every(Boolean);
  }
}
