import { expect } from '@playwright/test';
import { panelOf, test } from './support/panel.ts';
import { expectHidden } from './support/secrets.ts';

const [issued, cookie, field, late] = [
  'c0ffee11-2222-4333-8444-5555deadbeef',
  'zq81kq0p7w',
  '9a8b7c6d-0000-4111-a222-333344445555',
  '3f2b8c1e-7a4d-4e9b-b6c2-91d05e7f3a28',
];

test('the panel hides what a login issued, and takes back a token that it listed before it knew', async ({
  session,
  visit,
}) => {
  const handler = (request, response) =>
    request.path === '/login'
      ? response.json({ about: 'A long profile. '.repeat(900), access_token: issued })
      : response
          .status(429)
          .cookie('sessionid', cookie)
          .json({ error: `Too many requests from ${issued} and ${cookie} and ${field}` });
  await visit({ limit: 0, handler });
  const view = await panelOf(session);
  await session.app.evaluate(`(async () => {
    await get('/api/login', { method: 'POST', body: '{}' });
    const body = new FormData();
    body.set('client_secret', '${field}');
    await get('/api/items/${late}', { method: 'POST', body, credentials: 'omit' });
  })()`);
  await expect.poll(view.lines).toContain(`429 POST /api/items/${late}`);
  await session.app.evaluate(`get('/api/me', { credentials: 'omit', headers: { Authorization: 'Bearer ${late}' } })`);
  await expect.poll(view.lines).toContain('429 POST /api/items/REDACTED');
  await expectHidden(view, 3, [issued, cookie, field, late]);
});
