// cronledger has a copy of Nest for its own applications, and the host may have another. A class
// from the wrong copy is not the same token, so nothing here imports Nest.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { invalid } from '#core';

export interface HostWrapper {
  instance: unknown;
  isDependencyTreeStatic: () => boolean;
  isTransient: boolean;
}

export interface HostModule {
  metatype: unknown;
  /** Nest starts the most distant modules first, and destroys them last. */
  distance: number;
  providers: Map<unknown, HostWrapper>;
  controllers: Map<unknown, HostWrapper>;
}

/** `ModulesContainer` of each copy of Nest that the host may be using. Nest fills in only its own. */
export function containerTokens(): { token: unknown; optional: true }[] {
  const from = (path: string): unknown[] => {
    try {
      return [
        (createRequire(path)('@nestjs/core') as { ModulesContainer: unknown }).ModulesContainer,
      ];
    } catch {
      return [];
    }
  };
  const near = [resolve(process.argv[1] ?? 'main'), resolve('main')].flatMap(from);
  const tokens = new Set(near.length > 0 ? near : from(import.meta.url));
  return [...tokens].map((token) => ({ token, optional: true }));
}

export function hostModules(containers: (Map<string, HostModule> | undefined)[]): HostModule[] {
  const container = containers.find(Boolean);
  if (container) return [...container.values()];
  throw invalid(
    "the application's @nestjs/core cannot be found from its entry file or its working folder",
  );
}
