import { GCProfiler, getHeapStatistics } from 'node:v8';

interface Measured<T> {
  result: T;
  ms: number;
  /** All that it put on the heap, kept or not, which bounds its peak. */
  allocatedMiB: number;
}

/** The run with the median time. */
export function measure<T>(task: () => T, runs = 1): Measured<T> {
  const all = Array.from({ length: runs }, () => once(task));
  return all.sort((first, second) => first.ms - second.ms)[Math.floor(runs / 2)]!;
}

function once<T>(task: () => T): Measured<T> {
  const profiler = new GCProfiler();
  profiler.start();
  const before = getHeapStatistics().used_heap_size;
  const start = performance.now();
  const result = task();
  const ms = performance.now() - start;
  let bytes = getHeapStatistics().used_heap_size - before;
  for (const { beforeGC, afterGC } of profiler.stop().statistics) {
    bytes += beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize;
  }
  return { result, ms, allocatedMiB: bytes / 2 ** 20 };
}
