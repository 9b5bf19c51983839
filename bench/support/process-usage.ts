// Another process's use of the machine, from Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';

/** Of all its threads, so that garbage collection and compilation count. */
export function cpuMicroseconds(pid: number): number {
  return readdirSync(`/proc/${pid}/task`)
    .map((thread) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1000)
    .reduce((sum, time) => sum + time);
}

/** `VmRSS` is what is resident now, and `VmHWM` the most that ever was. */
export function memoryMiB(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return Math.round(parseInt(status.split(`${field}:`)[1]!) / 1024);
}
