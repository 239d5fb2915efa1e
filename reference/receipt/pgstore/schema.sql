-- The state of a receipt guard, for one tenant. Everything is made in the first
-- schema of the search path.

CREATE TABLE receipt_head (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    format   integer NOT NULL,
    tenant   text    NOT NULL,
    length   bigint  NOT NULL DEFAULT 0,
    hash     text    NOT NULL DEFAULT ''
);

-- An entry is kept as text, because jsonb cannot hold every JSON string. Its
-- receipt has no other entry, even if the row in receipt_spent has been lost.
CREATE TABLE receipt_ledger (
    sequence bigint PRIMARY KEY,
    id_hash  bytea  NOT NULL UNIQUE,
    entry    text   NOT NULL
);

-- An id may be of any length and hold any character, so its hash is the key.
CREATE TABLE receipt_spent (
    id_hash      bytea PRIMARY KEY,
    id           bytea NOT NULL,
    reserved_at  timestamptz NOT NULL DEFAULT now(),
    committed_at timestamptz
);

CREATE INDEX receipt_spent_unfinished ON receipt_spent (reserved_at) WHERE committed_at IS NULL;

CREATE FUNCTION receipt_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;

CREATE TRIGGER keep BEFORE UPDATE OR DELETE OR TRUNCATE ON receipt_ledger
    FOR EACH STATEMENT EXECUTE FUNCTION receipt_refuse_change();
CREATE TRIGGER keep BEFORE DELETE OR TRUNCATE ON receipt_head
    FOR EACH STATEMENT EXECUTE FUNCTION receipt_refuse_change();
CREATE TRIGGER keep BEFORE DELETE OR TRUNCATE ON receipt_spent
    FOR EACH STATEMENT EXECUTE FUNCTION receipt_refuse_change();

-- The head only moves forward, an entry at a time, and an id is committed once.
CREATE TRIGGER advance BEFORE UPDATE ON receipt_head FOR EACH ROW
    WHEN (NEW.length <> OLD.length + 1 OR NEW.tenant <> OLD.tenant)
    EXECUTE FUNCTION receipt_refuse_change();
CREATE TRIGGER advance BEFORE UPDATE ON receipt_spent FOR EACH ROW
    WHEN (OLD.committed_at IS NOT NULL
        OR (NEW.id_hash, NEW.id, NEW.reserved_at) <> (OLD.id_hash, OLD.id, OLD.reserved_at))
    EXECUTE FUNCTION receipt_refuse_change();
