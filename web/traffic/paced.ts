/** Runs a job when asked, one run at a time, and rests after each so that a slow job cannot take over a thread. */
export class Paced {
  #busy = false;
  #wanted = false;

  /** The rest lasts `restFactor` times as long as the run did, and at least `restMs`. */
  constructor(
    private readonly job: () => Promise<void>,
    private readonly pace: { restMs: number; restFactor: number },
  ) {}

  request(): void {
    this.#wanted = true;
    if (!this.#busy) void this.#run();
  }

  async #run(): Promise<void> {
    [this.#busy, this.#wanted] = [true, false];
    const start = performance.now();
    try {
      await this.job();
    } finally {
      const rest = Math.max(this.pace.restMs, (performance.now() - start) * this.pace.restFactor);
      setTimeout(() => {
        this.#busy = false;
        if (this.#wanted) this.request();
      }, rest);
    }
  }
}
