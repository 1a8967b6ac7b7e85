const CHUNK_SIZE = 512;

/** An ordered set of strings, in chunks so that a change moves only a few of them. */
export class SortedKeys {
  private readonly chunks: string[][] = [];

  /** The key must not be there yet. */
  add(key: string): void {
    const position = Math.min(this.chunkFor(key), this.chunks.length - 1);
    const chunk = this.chunks[position];
    if (!chunk) return void this.chunks.push([key]);
    chunk.splice(indexFor(chunk, key), 0, key);
    if (chunk.length > CHUNK_SIZE) this.chunks.splice(position + 1, 0, chunk.splice(CHUNK_SIZE / 2));
  }

  /** The key must be there. */
  delete(key: string): void {
    const position = this.chunkFor(key);
    const chunk = this.chunks[position]!;
    chunk.splice(indexFor(chunk, key), 1);
    if (chunk.length === 0) this.chunks.splice(position, 1);
  }

  /** The keys from `start` on. The set must not change meanwhile. */
  *from(start: string): Generator<string> {
    for (let position = this.chunkFor(start); position < this.chunks.length; position++) {
      const chunk = this.chunks[position]!;
      for (let index = indexFor(chunk, start); index < chunk.length; index++) yield chunk[index]!;
    }
  }

  private chunkFor(key: string): number {
    return firstWhere(0, this.chunks.length, (position) => this.chunks[position]!.at(-1)! >= key);
  }
}

const indexFor = (chunk: readonly string[], key: string): number =>
  firstWhere(0, chunk.length, (index) => chunk[index]! >= key);

/** The first index in [low, high) at which a test that stays true has become so; else `high`. */
export function firstWhere(low: number, high: number, test: (index: number) => boolean): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
