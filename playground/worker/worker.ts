import { core, type MockRequest, type Reply } from './core.ts';
import type { Sandbox } from './sandbox.ts';

export { Sandbox } from './sandbox.ts';

interface Env {
  SANDBOXES: DurableObjectNamespace<Sandbox>;
  SANDBOX_SECONDS: number | string;
}

type Stub = DurableObjectStub<Sandbox>;

/** Stops one chunk past the core's bound, which is enough for the core to refuse it. */
async function readBody(stream: ReadableStream<Uint8Array> | null): Promise<{ body: string; body_bytes: number }> {
  if (!stream) return { body: '', body_bytes: 0 };
  const [decoder, most] = [new TextDecoder(), core.maxBody()];
  let [body, size] = ['', 0];
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > most) return { body: '', body_bytes: size };
    body += decoder.decode(chunk, { stream: true });
  }
  return { body, body_bytes: size };
}

async function createSandbox(env: Env): Promise<Stub> {
  const id = env.SANDBOXES.newUniqueId();
  const sandbox = env.SANDBOXES.get(id);
  await sandbox.create(`/mock/${id}/`, Date.now() + Math.round(Number(env.SANDBOX_SECONDS) * 1000));
  return sandbox;
}

/** Only an id that this namespace made is accepted, so nobody can choose one that others might guess. */
function findSandbox(env: Env, id: string): Stub | undefined {
  try {
    return env.SANDBOXES.get(env.SANDBOXES.idFromString(id));
  } catch {
    return undefined;
  }
}

async function fly(sandbox: Stub, path: string, reply: Reply, signal: AbortSignal): Promise<void> {
  const aborted = await scheduler.wait(reply.delay_ms, { signal }).then(
    () => false,
    () => true,
  );
  if (reply.flight) await sandbox.finish(path, reply.flight, aborted);
}

async function answer(request: Request, env: Env, url: URL): Promise<Reply> {
  const [id = '', ...segments] = url.pathname.split('/').slice(2);
  const call: MockRequest = {
    method: request.method,
    host: url.host,
    path: `/${segments.join('/')}`,
    query: url.search.slice(1),
    headers: [...request.headers],
    address: request.headers.get('CF-Connecting-IP') ?? '',
    ...(await readBody(request.body)),
  };
  // Only two paths create a sandbox, so that a rule on the path can limit them.
  const creates = request.method === 'POST' && id === '' && segments.length === 0;
  const sandbox = creates ? await createSandbox(env) : findSandbox(env, id);
  if (!sandbox) return core.handle('', call).reply;
  const reply = (await sandbox.handle(call)) as Reply;
  if (reply.delay_ms > 0) await fly(sandbox, call.path, reply, request.signal);
  return reply;
}

export default {
  async fetch(request: Request, env: Env, context: ExecutionContext): Promise<Response> {
    const url = new URL(request.url);
    // The site's files are static assets, which are served before this runs.
    if (!`${url.pathname}/`.startsWith('/mock/')) return new Response('Not found\n', { status: 404 });
    const answering = answer(request, env, url);
    // Without this, a caller that leaves would end the work that frees its slot.
    context.waitUntil(answering);
    const { status, headers, body } = await answering;
    return new Response(body || null, { status, headers });
  },
} satisfies ExportedHandler<Env>;
