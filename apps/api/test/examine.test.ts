import { expect, test } from 'vitest';
import { serve } from './serve.js';

test.each([1, 3])(
  'pages with "examine" are short and miss nothing, in %i partitions',
  async (partitions) => {
    const { call } = await serve({ partitions });
    for (let n = 0; n < 30; n++)
      await call('POST /v1/runs', {
        job: 'work',
        group: `g${n}`,
        queue: n % 10 < 3 ? 'mail' : 'default',
      });
    const { body: all } = await call('GET /v1/runs?queue=mail');
    expect(all.items).toHaveLength(9);

    const pages = [];
    for (let cursor = ''; cursor !== null;) {
      const { body } = await call(`GET /v1/runs?queue=mail&limit=2&examine=3&cursor=${cursor}`);
      pages.push(body.items);
      cursor = body.nextCursor;
    }
    expect(pages.flat()).toEqual(all.items);
    expect(Math.max(...pages.map(({ length }) => length))).toBeLessThanOrEqual(2);
    expect((await call('GET /v1/runs?error=unseen&examine=3')).body).toEqual({
      items: [],
      nextCursor: expect.any(String),
    });
    expect((await call('GET /v1/runs?queue=mail&limit=9&examine=100')).body).toEqual(all);
    expect((await call('GET /v1/runs?examine=0')).status).toBe(400);
  },
);
