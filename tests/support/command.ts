import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';

const binary = 'dist/ratescope';

export function ratescope(args: string[], input = '') {
  return execFileSync(binary, args, { input, encoding: 'utf8', maxBuffer: 1 << 28, stdio: 'pipe' });
}

/** Starts `serve`, `mock` or `pace` on a free port, and reads its address from what it prints. */
export async function startCommand(...args: string[]) {
  const child = spawn(binary, [...args, '--addr', '127.0.0.1:0'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', (text) => {
      const address = /http:\/\/127\.0\.0\.1:\d+/.exec(String(text));
      if (address) resolve(address[0]);
    });
    child.on('exit', (status) => reject(new Error(`ratescope ${args[0]} exited with ${status}`)));
  });
  const stop = async () => {
    child.kill();
    await once(child, 'exit');
  };
  return { url, stop, pid: child.pid };
}
