// The little of Node that `precompile.js` uses. Only `tsc` reads this.

declare module "node:fs" {
  export function readFileSync(path: string): Uint8Array
  export function writeFileSync(path: string, content: Uint8Array): void
}
