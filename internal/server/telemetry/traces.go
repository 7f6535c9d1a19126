package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/thread"
)

func (t *Telemetry) startTracing(cfg config.Telemetry, log *slog.Logger) error {
	if cfg.OTLPEndpoint == "" {
		return nil
	}
	headers := map[string]string{}
	for name, value := range cfg.Headers {
		headers[name] = string(value)
	}
	exporter, err := otlptracehttp.New(context.Background(), otlptracehttp.WithEndpointURL(tracesURL(cfg)), otlptracehttp.WithHeaders(headers))
	if err != nil {
		return err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("traces were not exported", "error", err) }))
	// OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES have the last word. Merging fails only for two schemas.
	service, _ := resource.Merge(resource.NewSchemaless(attribute.String("service.name", "gateway")), resource.Environment())
	t.provider = sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	t.tracer = t.provider.Tracer("github.com/gateway/gateway")
	return nil
}

func tracesURL(cfg config.Telemetry) string {
	return strings.TrimSuffix(strings.TrimRight(cfg.OTLPEndpoint, "/"), "/v1/traces") + "/v1/traces"
}

// Close exports the last spans.
func (t *Telemetry) Close() {
	if t.provider != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		_ = t.provider.Shutdown(ctx) // the error handler has logged any failure
	}
}

const traceparent = "traceparent"

// Inbound implements intake.Observer. The trace is stored with the message, so it goes on after a wait or on another replica.
func (t *Telemetry) Inbound(ctx context.Context, channel string, id thread.ID) (string, func(error)) {
	if t.tracer == nil {
		return "", func(error) {}
	}
	ctx, span := t.tracer.Start(ctx, "receive "+channel, trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(
		attribute.String("gateway.channel", channel), attribute.String("gen_ai.conversation.id", string(id)),
	))
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[traceparent], func(err error) {
		if _, refused := errors.AsType[*channels.Refusal](err); refused || errors.Is(err, channels.ErrNotJoined) {
			span.SetAttributes(attribute.Bool("gateway.refused", true))
			err = nil
		}
		end(span, err)
	}
}

// Effect implements agent.Observer.
func (t *Telemetry) Effect(ctx context.Context, id thread.ID, kind, name, parent string) (context.Context, func(*thread.Usage, error)) {
	start := time.Now()
	traced, span := t.startEffect(ctx, id, kind, name, parent)
	return traced, func(usage *thread.Usage, err error) {
		outcome := "ok"
		if err != nil && errors.Is(ctx.Err(), context.Canceled) {
			outcome = "cancelled" // a newer message or a stop made it needless
			err = nil
		} else if err != nil {
			outcome = "error"
		}
		t.effects.WithLabelValues(kind, name, outcome).Inc()
		t.effectTime.WithLabelValues(kind, name).Observe(time.Since(start).Seconds())
		if usage != nil {
			t.spend(name, *usage)
		}
		if span == nil {
			return
		}
		if usage != nil {
			span.SetAttributes(attribute.Int("gen_ai.usage.input_tokens", usage.Input), attribute.Int("gen_ai.usage.output_tokens", usage.Output))
		}
		end(span, err)
	}
}

// startEffect returns no span while nothing is traced.
func (t *Telemetry) startEffect(ctx context.Context, id thread.ID, kind, name, parent string) (context.Context, trace.Span) {
	if t.tracer == nil {
		return ctx, nil
	}
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{traceparent: parent})
	title, attributes := t.describe(kind, name)
	return t.tracer.Start(ctx, title, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(append(attributes, attribute.String("gen_ai.conversation.id", string(id)))...))
}

func (t *Telemetry) spend(model string, usage thread.Usage) {
	t.tokens.WithLabelValues(model, "input").Add(float64(max(usage.Input, 0)))
	t.tokens.WithLabelValues(model, "output").Add(float64(max(usage.Output, 0)))
	t.tokens.WithLabelValues(model, "cached").Add(float64(max(usage.Cached, 0)))
	t.cost.WithLabelValues(model).Add(max(usage.Cost, 0))
}

// describe follows OpenTelemetry's conventions for generative AI.
func (t *Telemetry) describe(kind, name string) (string, []attribute.KeyValue) {
	switch kind {
	case "model":
		model := t.models[name].Name
		return "chat " + model, []attribute.KeyValue{
			attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.provider.name", "openai"),
			attribute.String("gen_ai.request.model", model),
		}
	case "tool":
		return "execute_tool " + name, []attribute.KeyValue{
			attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", name),
		}
	}
	return "send " + name, []attribute.KeyValue{attribute.String("gateway.channel", name)}
}

// end leaves out the error's text, which may quote a message. The thread has it.
func end(span trace.Span, err error) {
	if err != nil {
		span.SetAttributes(attribute.String("error.type", "_OTHER"))
		span.SetStatus(codes.Error, "")
	}
	span.End()
}
