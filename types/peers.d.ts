declare module 'unbzip2-stream' {
  export default function unbzip2(): NodeJS.ReadWriteStream;
}

declare module 'parquetjs-lite' {
  /** Types are the numbers of the Parquet format's enums. */
  export interface SchemaElement {
    name: string;
    type: number | null;
    converted_type: number | null;
    num_children: number | null;
  }

  export interface FileMetaData {
    schema: SchemaElement[];
    num_rows: number | bigint;
    key_value_metadata: { key: string; value: string }[] | null;
  }

  const parquet: {
    ParquetEnvelopeReader: {
      openFile(path: string): Promise<{
        readHeader(): Promise<void>;
        readFooter(): Promise<FileMetaData>;
        close(): Promise<void>;
      }>;
    };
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
