import { deflateSync } from 'node:zlib';
import { expect, test } from '@playwright/test';
import { decodeShare, encodeShare } from '../web/share.ts';

const scenario = { version: 1, name: 'سقف درخواست · Giới hạn · 限流 🪣', duration: '1m' };
const text = JSON.stringify(scenario);

test('a link survives what mail and chat do to it', async () => {
  const share = await encodeShare(scenario);
  for (const form of [
    share,
    `https://example.test/a/#s=${share}`,
    `#s=${share}).`,
    ` ${share.replace(/.{20}/g, '$&\r\n')}`,
  ]) {
    expect(await decodeShare(form)).toBe(text);
  }
});

test('fuzzed links give the same scenario or an error, never another scenario', async () => {
  const share = await encodeShare(scenario);
  let seed = 1;
  const below = (bound: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % bound;
  };
  let refused = 0;
  for (let round = 0; round < 1500; round++) {
    const at = below(share.length);
    const inserted = String.fromCharCode(32 + below(95)).repeat(below(3));
    const outcome = await decodeShare(share.slice(0, at) + inserted + share.slice(at + below(40))).catch(
      (error) => error,
    );
    if (outcome === text) continue;
    expect(outcome.message).toMatch(/damaged|newer/);
    refused++;
  }
  expect(refused).toBeGreaterThan(1400);
});

test('a link that unpacks past the limit, or comes from a newer version, says so', async () => {
  const bomb = `1.${deflateSync(Buffer.alloc(60e6, ' ')).toString('base64url')}`;
  await expect(decodeShare(bomb)).rejects.toThrow('limit of 8 MB');
  await expect(decodeShare('2.AAAA')).rejects.toThrow('newer');
});
