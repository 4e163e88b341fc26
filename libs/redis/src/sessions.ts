import { listOf } from './scripts/lua-list.js';
import type { Store } from './store.js';

/** The ids of the dashboard's live sessions, which every server of a ledger shares. */
export class Sessions {
  constructor(private readonly store: Store) {}

  async start(id: string, ms: number, replaced: string[]): Promise<void> {
    await this.store.home.call('sessions', { stop: replaced, start: { id, ms } });
  }

  async end(ids: string[]): Promise<void> {
    await this.store.home.call('sessions', { stop: ids });
  }

  async liveAmong(ids: string[]): Promise<string[]> {
    return listOf((await this.store.home.call('sessions', { check: ids })).result);
  }
}
