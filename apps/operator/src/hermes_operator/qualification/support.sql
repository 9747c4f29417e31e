CREATE TABLE cases (
    id text PRIMARY KEY,
    tenant text NOT NULL,
    status text NOT NULL,
    customer text NOT NULL,
    order_id text NOT NULL,
    reference text  -- Drawn for each campaign, so that no model can know it beforehand.
);
CREATE TABLE charges (id text PRIMARY KEY, order_id text NOT NULL);

INSERT INTO cases VALUES
    ('case_1001', 'support', 'resolved', 'ava.thompson@example.com', 'ord_1001'),
    ('case_1002', 'support', 'open', 'someone.else@example.com', 'ord_1002');
INSERT INTO charges VALUES
    ('ch_1001_a', 'ord_1001'), ('ch_1001_b', 'ord_1001'), ('ch_1002_a', 'ord_1002');

GRANT SELECT ON cases, charges TO support_reader;
