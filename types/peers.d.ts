declare module 'unbzip2-stream' {
  export default function unbzip2(): NodeJS.ReadWriteStream;
}

declare module 'parquetjs-lite' {
  const parquet: {
    ParquetSchema: new (fields: Record<string, { type: string; compression?: string }>) => object;
    ParquetWriter: {
      openFile(
        schema: object,
        path: string,
      ): Promise<{ appendRow(row: object): Promise<void>; close(): Promise<void> }>;
    };
  };
  export default parquet;
}
