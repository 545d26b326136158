export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const ms = (value: number) => `${value.toFixed(value < 100 ? 1 : 0)} ms`;

export const times = (ratio: number) => `${ratio.toFixed(2)}×`;

/** A missed target is printed, never failed: speed depends on the machine. */
export function report(work: string, ours: string, peer: string, result: string, met?: boolean) {
  console.log(
    `\n${work}\n  ours:   ${ours}\n  beside: ${peer}\n  ${result}${met === undefined ? '' : met ? ' (met)' : ' (MISSED)'}`,
  );
}
