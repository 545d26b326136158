// Sends a batch within an API's limits. Written by ratescope for one plan; needs Node.js 18 or a browser.
//
//   const results = await runBatch(jobs, {
//     send: (job) => fetch(url, { method: 'POST', headers, body: JSON.stringify(job) }),
//     cost: (job) => (EXAMPLE_COST), // what this job's request will be charged
//     used: (job, body) => ({}), // optional: what it turned out to use, in the same units
//   });
//
// `send` may call an SDK instead. Turn the SDK's own retries off, as with `new OpenAI({ maxRetries: 0 })`.
// With several workers, each one runs `shareOf(jobs, worker, cost)`, where `worker` counts from 0.
//
// Each result, in the jobs' order, has the `job`, the `status` and `body` if there was an answer, and an `error` if one was thrown.
// A job that may have been served, as after a timeout, is never sent again.
// A billing refusal stops the batch with an error whose `results` has the jobs that were done.

// settings
const LIMITS = [{ units: [], amount: 60, seconds: 60, pace: 1, largest: 60 }];
const USUAL_COST = {};
const UNUSED_COMES_BACK = false;
const WORKERS = 1;
const IN_FLIGHT = 1;
const CATCH_UP_SECONDS = 1;
const TRIES = 8;
const BILLING = [];
// end of settings

const DAY = 86400;
const now = () => performance.now() / 1000;
const sleep = (seconds) => new Promise((resume) => setTimeout(resume, seconds * 1000));

function charge(limit, cost) {
  const missing = limit.units.find((unit) => !(cost[unit] >= 0));
  if (missing) throw new Error(`The job has no cost in ${missing}`);
  return limit.units.reduce((sum, unit) => sum + cost[unit], 0) || 1;
}

// Keeps an even pace, and never spends more than its amount in any one window. That suits a bucket and any kind of window.
class Budget {
  entries = [];
  spent = 0;
  // When the even pace had paid for all that was sent.
  earned = -Infinity;

  constructor(limit) {
    this.limit = limit;
    this.perUnit = limit.pace ? 1 / limit.pace : 0;
    // What was spent before the plan was made counts until the quota's reset.
    if (limit.spent && !(limit.resets && limit.resets <= Date.now() / 1000)) this.count(limit.spent);
  }

  // A daily quota forgets everything at its reset, if the plan knows when that is.
  count(amount) {
    const { resets, seconds } = this.limit;
    const lasts = resets ? DAY - ((((Date.now() / 1000 - resets) % DAY) + DAY) % DAY) : seconds;
    const entry = { until: now() + lasts, amount, charged: amount };
    this.entries.push(entry);
    this.spent += amount;
    return entry;
  }

  readyAt(amount) {
    const { entries, limit } = this;
    while (entries.length > 0 && entries[0].until <= now()) {
      const expired = entries.shift();
      this.spent -= expired.amount;
      expired.amount = 0;
    }
    const full = entries.length > 0 && this.spent + amount > limit.amount;
    return Math.max(this.earned + amount * this.perUnit, full ? entries[0].until : 0);
  }

  spend(amount, pausedUntil) {
    const behind = this.earned === -Infinity ? 0 : CATCH_UP_SECONDS;
    this.earned = Math.max(this.earned + amount * this.perUnit, now() - behind, pausedUntil);
    return this.count(amount);
  }

  settle(entry, used) {
    const unused = Math.max(entry.charged - used, 0);
    const counted = Math.min(unused, entry.amount);
    this.earned -= unused * this.perUnit;
    this.spent -= counted;
    entry.amount -= counted;
  }
}

const amountsOf = (cost) => LIMITS.map((limit) => charge(limit, { ...USUAL_COST, ...cost }));

// One worker's jobs. Each job goes to the worker that has least so far of what the job needs, so that all end together.
export function shareOf(jobs, worker, cost = () => ({})) {
  const all = [...jobs];
  const sizes = all.map((job) => amountsOf(cost(job)).map((amount, i) => (amount > LIMITS[i].largest ? 1 : amount)));
  const totals = LIMITS.map((_, i) => sizes.reduce((sum, size) => sum + size[i], 0));
  const loads = Array.from({ length: WORKERS }, () => LIMITS.map(() => 0));
  return all.filter((_, row) => {
    const parts = sizes[row].map((amount, i) => amount / totals[i]);
    const burdens = loads.map((load) => parts.reduce((sum, part, i) => sum + part * load[i], 0));
    const chosen = burdens.indexOf(Math.min(...burdens));
    for (const [i, part] of parts.entries()) loads[chosen][i] += part;
    return chosen === worker;
  });
}

const isResponse = (value) => Number.isInteger(value?.status) && value.headers !== undefined;
const bodyOf = (response) => (typeof response.text === 'function' ? response.text() : response.data);

// Sends a job, and gives the answer in one shape, whether it came as a response, an SDK's result or an SDK's error.
async function exchange(send, job) {
  const answer = { headers: new Headers() };
  try {
    const value = await send(job);
    const response = [value, value?.response].find(isResponse);
    if (!response) return { ...answer, status: 200, body: value };
    answer.status = response.status;
    answer.headers = new Headers(response.headers);
    answer.body = response === value ? await bodyOf(value) : value.data;
  } catch (error) {
    answer.error = error;
    const response = [error?.response, error].find(isResponse);
    answer.status ??= response?.status ?? (error?.errors && error.headers ? 200 : undefined);
    answer.headers = new Headers(response?.headers ?? error?.headers ?? answer.headers);
    answer.body = error?.error ?? response?.data ?? error?.response;
    if (response?.bodyUsed === false) answer.body = await response.text().catch(() => '');
  }
  return answer;
}

const NOT_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];
const neverLeft = (error) => Boolean(error) && (NOT_CONNECTED.includes(error.code) || neverLeft(error.cause));

// GitHub's GraphQL API refuses with a status of 200.
function isRefusedQuery(body) {
  try {
    const { data, errors } = typeof body === 'string' ? JSON.parse(body) : body;
    return !data && errors[0].type === 'RATE_LIMITED';
  } catch {
    return false;
  }
}

const wordsOf = ({ body, error }) =>
  `${typeof body === 'string' ? body : (JSON.stringify(body) ?? error?.message)}`.toLowerCase();

// Says what to do about an answer: 'stop' the batch, 'pause' it for a limit, 'retry' this job, or 'keep' the answer.
function judge(answer) {
  const { status, headers, body, error } = answer;
  if (status === undefined) return neverLeft(error) ? 'retry' : 'keep';
  if (status < 400) return isRefusedQuery(body) ? 'pause' : 'keep';
  const words = wordsOf(answer);
  if (status === 402 || BILLING.some((phrase) => words.includes(phrase))) return 'stop';
  if (headers.get('X-Should-Retry') === 'false' || words.includes('request too large')) return 'keep';
  const isLimit = headers.has('Retry-After') || words.includes('rate limit');
  if (status === 429 || (status === 403 && isLimit)) return 'pause';
  // After a gateway's error or timeout, the server behind it may still have done the job.
  return [500, 503, 529].includes(status) ? 'retry' : 'keep';
}

function statedWait(answer) {
  const { headers } = answer;
  const after = headers.get('Retry-After') ?? '';
  const serverTime = (Date.parse(headers.get('Date')) || Date.now()) / 1000;
  const reset = headers.get('X-RateLimit-Remaining') === '0' ? Number(headers.get('X-RateLimit-Reset')) : 0;
  const waits = [
    headers.get('Retry-After-Ms') / 1000,
    Number(after) || Date.parse(after) / 1000 - serverTime,
    reset > 1e9 ? (reset > 1e12 ? reset / 1000 : reset) - serverTime : reset,
    wordsOf(answer).includes('secondary rate limit') ? 60 : 0,
  ];
  return waits.find((wait) => wait > 0);
}

// The jitter only adds, since a retry before a stated wait is over would be wasted.
function waitAfter(tries, answer) {
  const wait = statedWait(answer) ?? Math.min(2 ** (tries - 1), 60);
  return wait + Math.random() * Math.min(wait / 4, 15);
}

export async function runBatch(jobs, { send, cost = () => ({}), used }) {
  const budgets = LIMITS.map((limit) => new Budget(limit));
  const results = [];
  let line = Promise.resolve();
  let pausedUntil = 0;
  let stopped;

  async function spendWhenReady(amounts) {
    for (;;) {
      if (stopped) throw stopped;
      const wait = Math.max(pausedUntil, ...budgets.map((budget, i) => budget.readyAt(amounts[i]))) - now();
      if (wait <= 0) return budgets.map((budget, i) => budget.spend(amounts[i], pausedUntil));
      // A response may give something back meanwhile.
      await sleep(Math.min(wait, 0.1));
    }
  }

  function takeTurn(amounts) {
    const turn = line.then(() => spendWhenReady(amounts));
    line = turn.catch(() => {});
    return turn;
  }

  async function runJob(job) {
    const declared = cost(job);
    const amounts = amountsOf(declared);
    if (LIMITS.some((limit, i) => amounts[i] > limit.largest)) throw new Error('The job is larger than a whole limit');
    for (let tries = 1; ; tries++) {
      const entries = await takeTurn(amounts);
      const answer = await exchange(send, job);
      const { headers, ...result } = { job, ...answer };
      const verdict = judge(answer);
      if (verdict === 'stop') {
        const reason = `Stopped, as no wait will lift this refusal: ${answer.status} ${wordsOf(answer)}`;
        stopped = Object.assign(new Error(reason), { results });
        return { ...result, error: stopped };
      }
      if (verdict === 'keep') {
        if (answer.status < 400 && !answer.error) giveBack(entries, declared, result);
        return result;
      }
      const wait = waitAfter(tries, answer);
      if (verdict === 'pause') {
        // The limit is the key's, so every job waits.
        pausedUntil = Math.max(pausedUntil, now() + wait);
        for (const [i, budget] of budgets.entries()) budget.settle(entries[i], 0);
      }
      if (tries === TRIES) return { error: new Error(`Still ${answer.status} after ${TRIES} tries`), ...result };
      if (verdict === 'retry') await sleep(wait);
    }
  }

  // A fault in `used` must not cost a job its answer, so the reservation then stands.
  function giveBack(entries, declared, { job, body }) {
    if (!UNUSED_COMES_BACK || !used) return;
    try {
      const amounts = amountsOf({ ...declared, ...used(job, body) });
      for (const [i, budget] of budgets.entries()) budget.settle(entries[i], amounts[i]);
    } catch (error) {
      console.warn(`used() failed: ${error}`);
    }
  }

  const waiting = [...jobs].entries();
  async function work() {
    for (const [index, job] of waiting) results[index] = await runJob(job).catch((error) => ({ job, error }));
  }
  await Promise.all(Array.from({ length: IN_FLIGHT }, work));
  if (stopped) throw stopped;
  return results;
}
