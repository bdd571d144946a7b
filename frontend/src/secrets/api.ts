import { allItems, api, type Schemas } from "../api/client";

export type Secret = Schemas["Secret"];

const ONE = "/api/v1/secrets/{name}";

export const listSecrets = () => allItems(() => api.GET("/api/v1/secrets"));

export const putSecret = (name: string, changes: Schemas["SecretChanges"]) =>
  api.PUT(ONE, { params: { path: { name } }, body: changes });

export const deleteSecret = (name: string) => api.DELETE(ONE, { params: { path: { name } } });
