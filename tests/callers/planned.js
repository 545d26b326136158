import Anthropic from '@anthropic-ai/sdk';
import { Octokit } from '@octokit/core';
import OpenAI from 'openai';

// Runs five jobs with a plan's client, and prints their statuses or why the batch stopped.
const [client, vendor, way] = process.argv.slice(2);
const { runBatch } = await import(client);
const { RATESCOPE_URL: url, KEY: key } = process.env;
const asking = (job) => ({ model: 'm', max_tokens: 9, messages: [{ role: 'user', content: `job ${job}` }] });
const options = { apiKey: key, maxRetries: 0 };
const sdks = {
  openai: (job) => new OpenAI({ ...options, baseURL: `${url}/v1` }).chat.completions.create(asking(job)),
  anthropic: (job) => new Anthropic({ ...options, baseURL: url }).messages.create(asking(job)),
  github: (job) => new Octokit({ auth: key, baseUrl: url }).request('POST /repos/a/b/issues', { title: job }),
  graphql: (job) => new Octokit({ auth: key, baseUrl: url }).graphql(`{ job${job} }`),
};
const path = { openai: '/v1/chat/completions', anthropic: '/v1/messages', github: '/repos/a/b/issues' }[vendor];
const headers = { Authorization: `Bearer ${key}`, 'Content-Type': 'application/json' };
const plain = (job) =>
  fetch(url + (path ?? '/graphql'), { method: 'POST', headers, body: JSON.stringify(asking(job)) });

const outcome = await runBatch([1, 2, 3, 4, 5], { send: way === 'sdk' ? sdks[vendor] : plain }).then(
  (results) => results.map(({ status, error }) => (error ? 'error' : status < 300 ? 'done' : 'error')).join(' '),
  (error) => error.message,
);
console.log(`outcome: ${outcome}`);
