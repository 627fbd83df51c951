// Package events holds the end-to-end tests of the event feed, webhooks, RabbitMQ and alerts.
package events
