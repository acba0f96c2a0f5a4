import type { DuckDBValueConverter, Json } from '@duckdb/node-api';
import { api } from './engine.js';

const {
  DuckDBDecimalValue,
  DuckDBTimestampTZValue,
  DuckDBTimestampValue,
  DuckDBTypeId,
  TIMESTAMP,
  JsonDuckDBValueConverter,
} = api;

export type { Json };

const TIMESTAMPS = new Set([
  DuckDBTypeId.TIMESTAMP,
  DuckDBTypeId.TIMESTAMP_MS,
  DuckDBTypeId.TIMESTAMP_S,
  DuckDBTypeId.TIMESTAMP_NS,
]);

/** DuckDB's JSON form, but with numbers as numbers where a double holds them, and times marked as UTC. */
export const toJson: DuckDBValueConverter<Json> = (value, type, converter) => {
  if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value);
  if (value instanceof DuckDBDecimalValue && Number.isSafeInteger(Number(value.value)))
    return value.toDouble();
  if (value === null) return null;
  if (type.typeId === DuckDBTypeId.INTERVAL) return String(value);
  // The library would print this in the machine's zone.
  if (value instanceof DuckDBTimestampTZValue)
    return converter(new DuckDBTimestampValue(value.micros), TIMESTAMP, converter);
  const json = JsonDuckDBValueConverter(value, type, converter);
  return TIMESTAMPS.has(type.typeId) ? (json as string).replace(/ (\d.*)/, 'T$1Z') : json;
};
