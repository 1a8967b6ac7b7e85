export { compareQuantities, formatQuantity, normalize, parseQuantity, toMilli } from "@deploywright/core";
export type { Quantity, QuantityFormat } from "@deploywright/core";
