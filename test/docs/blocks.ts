import { readFileSync } from 'node:fs';

/** A page's blocks of code in one language. */
export const blocksOf = (page, language) =>
  [...readFileSync(page, 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, is, code]) =>
    is === language ? code : [],
  );

/** A block may be a method, which is laid out otherwise in its class. */
export const withoutIndents = (code) => code.replace(/\s+/g, ' ').trim();
