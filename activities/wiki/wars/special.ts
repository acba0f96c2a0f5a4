import cephes from 'cephes';

await cephes.compiled;

export const { erfc, lgam: logGamma, ndtri: normalQuantile } = cephes;
