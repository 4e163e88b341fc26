import { expect, test } from 'vitest';
import { plainText } from '#core';

test.each([
  ['\x1b[1;31mERROR\x1b(B\x1b[0m\tdisk full', 'ERROR\tdisk full'],
  ['10%\r50%\r100%', '100%'],
  ['copying a\rdone', 'doneing a'],
  ['copying a\r\x1b[Kdone', 'done'],
  ['\x1b[?25lcopying a\x1b[2K\x1b[1Gdone\r', 'done'],
  ['wait |\b/\b-\bok', 'wait ok'],
  ['\x1b]8;;https://example.com\x1b\\a link\x1b]8;;\x07', 'a link'],
  ['one\r\n<b>two</b> ', 'one\n<b>two</b> '],
  ['\x1b[2J\u202e', '\\u001b[2J\\u202e'],
])('%j reads as %j', (written, shown) => {
  expect(plainText(written)).toBe(shown);
});
