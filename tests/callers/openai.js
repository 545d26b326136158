import assert from 'node:assert/strict';
import OpenAI from 'openai';

// The mock sets OPENAI_BASE_URL, and a key if there is none.
const client = new OpenAI();
const model = 'gpt-test';
const reply = 'This is a mock reply.';
const asking = (content) => ({ model, max_tokens: 100, messages: [{ role: 'user', content }] });

const completion = await client.chat.completions.create(asking('one'));
assert.equal(completion.choices[0].message.content, reply);
assert.equal(completion.model, model);

const stream = client.chat.completions.stream({ ...asking('two'), stream_options: { include_usage: true } });
const streamed = await stream.finalChatCompletion();
assert.equal(streamed.choices[0].message.content, reply);
assert.ok(streamed.usage.total_tokens > 0);

assert.equal((await client.responses.create({ model, input: 'three' })).output_text, reply);
const response = await client.responses.stream({ model, input: 'four' }).finalResponse();
assert.equal(response.output[0].content[0].text, reply);

const cut = await client.chat.completions.create({ ...asking('cut'), max_tokens: 2 });
assert.deepEqual([cut.choices[0].message.content, cut.choices[0].finish_reason], ['This is', 'length']);

const { data } = await client.embeddings.create({ model, input: ['five', 'six'] });
assert.deepEqual(data[1].embedding, [0.5, 0.5, 0.5, 0.5]);
assert.equal((await client.models.list()).data.length, 1);
