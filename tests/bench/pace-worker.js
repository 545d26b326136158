import { Octokit } from '@octokit/core';
import Bottleneck from 'bottleneck';
import OpenAI from 'openai';
import { pacedFetch } from '../../dist/npm/node.js';

// One process of a batch. It says when it is ready, starts when it is told to, and then reports the jobs that it lost.
const { url, client, api, sizes, processes } = JSON.parse(process.argv[2]);
const paced = client === 'pacedFetch' ? pacedFetch({ onWait() {} }) : undefined;
await paced?.status();

const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'made-up', fetch: paced });
const octokit = new Octokit({ baseUrl: url, auth: 'made-up', request: { fetch: paced } });
const ask = (size) => ({ model: 'm', max_tokens: 100, messages: [{ role: 'user', content: 'word'.repeat(size) }] });
let send = {
  openai: (size) => openai.chat.completions.create(ask(size)),
  issues: (size) => octokit.request('GET /repos/acme/app/issues', { page: size }),
  search: (size) => octokit.request('GET /search/issues', { q: `${size}` }),
}[api];

if (client === 'Bottleneck') {
  // Each process is given its part of both limits, and each job's exact cost.
  const part = (limit) => {
    const reservoir = Math.floor(limit / processes);
    return new Bottleneck({ reservoir, reservoirRefreshAmount: reservoir, reservoirRefreshInterval: 2000 });
  };
  const [requests, tokens, direct] = [part(20), part(6000), send];
  send = (size) => tokens.schedule({ weight: Math.max(size + 7, 100) }, () => requests.schedule(() => direct(size)));
}

process.send('ready');
await new Promise((start) => process.once('message', start));
const waiting = sizes.values();
let lost = 0;
async function work() {
  for (const size of waiting) await send(size).catch(() => lost++);
}
await Promise.all(Array.from({ length: 16 }, work));
process.send(lost, () => process.exit());
