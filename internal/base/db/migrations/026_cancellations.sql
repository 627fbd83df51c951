-- The caller's own id for a group of orders with priced lines.
ALTER TABLE orders ADD COLUMN group_id text NOT NULL DEFAULT '';
CREATE INDEX orders_by_group ON orders (application, group_id, created_at, id) WHERE group_id <> '';

-- Each of these holds a cancellation's number, or nothing.
ALTER TABLE campaigns     ADD COLUMN cancellation text NOT NULL DEFAULT '';
ALTER TABLE skus          ADD COLUMN cancellation text NOT NULL DEFAULT '';
ALTER TABLE order_refunds ADD COLUMN cancellation text NOT NULL DEFAULT '';
ALTER TABLE payouts       ADD COLUMN cancelling   text NOT NULL DEFAULT '';
CREATE INDEX order_refunds_by_cancellation ON order_refunds (cancellation, status) WHERE cancellation <> '';

CREATE TABLE cancellations (
    id          {{.Key}},
    number      text    NOT NULL,
    application text    NOT NULL,
    reference   text    NOT NULL,
    campaign    text    NOT NULL, -- or else group_id
    group_id    text    NOT NULL,
    sku         text    NOT NULL,
    reason      text    NOT NULL,
    status      text    NOT NULL,
    listed      boolean NOT NULL, -- all its orders are in cancelled_orders
    check_at    bigint  NOT NULL, -- when it is next checked for being stuck
    actor       text    NOT NULL,
    created_at  bigint  NOT NULL,
    updated_at  bigint  NOT NULL
);
CREATE INDEX cancellations_by_time ON cancellations (application, created_at, id);
CREATE INDEX cancellations_by_group ON cancellations (application, group_id) WHERE group_id <> '';
CREATE INDEX cancellations_unfinished ON cancellations (id) WHERE status <> 'completed';

-- What a cancellation has done about each of its orders. A row changes only under its order's lock.
CREATE TABLE cancelled_orders (
    cancellation_id bigint NOT NULL REFERENCES cancellations,
    order_id        bigint NOT NULL,
    leader_id       bigint NOT NULL,
    order_number    text   NOT NULL,
    status          text   NOT NULL,
    amount          bigint NOT NULL CHECK (amount >= 0),
    refunded        bigint NOT NULL CHECK (refunded >= 0),
    refund          text   NOT NULL,
    retried         bigint NOT NULL, -- how many of its refunds had failed when an operator last retried
    code            text   NOT NULL,
    reason          text   NOT NULL,
    next_step_at    bigint NOT NULL,
    created_at      bigint NOT NULL,
    PRIMARY KEY (order_id, cancellation_id)
);
CREATE INDEX cancelled_orders_by_status ON cancelled_orders (cancellation_id, status, next_step_at, order_id);
