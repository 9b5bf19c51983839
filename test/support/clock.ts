/** The environment in which the bundle takes the time to be `now`. */
export function clockAt(now: string) {
  return { NODE_OPTIONS: `--import=data:text/javascript,Date.now=()=>${Date.parse(now)}` };
}
