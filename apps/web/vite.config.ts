import { fileURLToPath } from "node:url";
import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";
import { precompress } from "./build/precompress.ts";
import { xtermStyles } from "./build/xterm-styles.ts";

const host = process.env.FLEET_HOST_URL ?? "http://localhost:8787";

export default defineConfig({
  base: "./",
  plugins: [react(), tailwind(), xtermStyles(), precompress()],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  build: { assetsInlineLimit: 0, modulePreload: { polyfill: false }, reportCompressedSize: false, license: { fileName: "licenses.txt" } },
  worker: { format: "es" },
  server: { proxy: { "/api": { target: host }, "/ws": { target: host, ws: true } } },
  test: { include: ["src/**/*.test.ts"] },
});
