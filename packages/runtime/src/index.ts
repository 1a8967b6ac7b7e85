// What the packages above may use. What users get is picked by hand in ./public.
export * from "./public.js";
