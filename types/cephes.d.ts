// The package's `exports` hides its own declarations.
declare module 'cephes' {
  const cephes: { compiled: Promise<void> } & Record<'erfc' | 'lgam' | 'ndtri', (x: number) => number>;
  export default cephes;
}
