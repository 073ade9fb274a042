package shufsql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strings"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/govalue"
	"github.com/shufsql/shufsql/sql"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// RegisterFunc lets SQL call a Go function, such as a func(string, int) (bool, error). It replaces any that was
// registered by that name, and cannot have the name of a built-in function.
//
// Its parameters and result may be of the types that Named lists, other than interfaces and Valuers. A context.Context,
// which ends with the statement, may precede the parameters, and an error may follow the result.
// A NULL argument makes the result NULL without a call, unless its parameter is a pointer or a slice. A nil pointer is a NULL result.
//
// It is called from many goroutines at once. Its result must depend on its arguments alone, since it may be called
// once for many rows, or for values that no row of the result has. Otherwise use RegisterVolatileFunc.
func (e *Engine) RegisterFunc(name string, fn any) error { return e.registerFunc(name, fn, false) }

// RegisterVolatileFunc is RegisterFunc for a function that, like random, must be called anew for each row.
func (e *Engine) RegisterVolatileFunc(name string, fn any) error {
	return e.registerFunc(name, fn, true)
}

func (e *Engine) registerFunc(name string, fn any, volatile bool) error {
	f := &goFunc{host: function.Host{Name: strings.ToLower(name), Volatile: volatile}, fn: reflect.ValueOf(fn)}
	if err := f.describe(); err != nil {
		return fmt.Errorf("cannot register the function %q: %w", name, err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Err() != nil {
		return ErrClosed
	}
	functions := map[string]*goFunc{}
	maps.Copy(functions, e.functions)
	functions[f.host.Name], e.functions = f, functions
	return nil
}

// A goFunc is a registered function.
type goFunc struct {
	host     function.Host // which each statement copies and opens
	fn       reflect.Value
	first    int // the position of the first parameter that is not the context
	decoders []govalue.Decoder
}

// describe fills in the rest from the function's type.
func (f *goFunc) describe() (err error) {
	switch {
	case !regexp.MustCompile(`^[\pL_][\pL\d_]*$`).MatchString(f.host.Name):
		return errors.New("a name is letters, digits and underscores")
	case sql.IsBuiltIn(f.host.Name):
		return errors.New("a built-in function has that name")
	case f.fn.Kind() != reflect.Func || f.fn.IsNil() || f.fn.Type().IsVariadic():
		return errors.New("it must be a func with a fixed number of parameters")
	}
	t := f.fn.Type()
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != reflect.TypeFor[error]()) {
		return errors.New("it must return a value, or a value and an error")
	}
	if t.NumIn() > 0 && t.In(0) == reflect.TypeFor[context.Context]() {
		f.first = 1
	}
	for i := f.first; i < t.NumIn(); i++ {
		param, err := govalue.TypeOf(t.In(i))
		if err != nil {
			return err
		}
		decode, err := govalue.NewDecoder(param, t.In(i))
		if err != nil {
			return err
		}
		f.host.Params, f.decoders = append(f.host.Params, param), append(f.decoders, decode)
	}
	f.host.Result, err = govalue.TypeOf(t.Out(0))
	return err
}

// function returns the registered function with a name, callable until the statement ends, or nil.
func (x *execution) function(name string) *function.Host {
	f := x.functions[name]
	if f != nil && x.called[name] == nil {
		host := f.host
		host.NewKernel = func() function.Kernel { return f.newCaller(x).run }
		host.Open()
		x.called[name] = &host
	}
	return x.called[name]
}

// A caller calls a function for the rows of one batch after another.
type caller struct {
	*goFunc
	x       *execution
	in      []reflect.Value
	scratch types.Value
}

func (f *goFunc) newCaller(x *execution) *caller {
	c := &caller{goFunc: f, x: x}
	for t := range f.fn.Type().Ins() {
		c.in = append(c.in, reflect.New(t).Elem())
	}
	if f.first > 0 {
		c.in[0].Set(reflect.ValueOf(x.ctx))
	}
	return c
}

func (c *caller) run(out *vector.Vector, args []*vector.Vector) error {
	for i, arg := range args {
		if !govalue.HoldsNull(c.in[c.first+i].Type()) {
			out.AddNulls(arg)
		}
	}
	what := "the function " + c.host.Name
	return c.x.engine.callHost(what, func() error {
		for row := range out.Len() {
			// A batch of slow calls would outlast a cancellation by far.
			if c.x.ctx.Err() != nil {
				return context.Cause(c.x.ctx)
			}
			if err := c.call(row, out, args); err != nil {
				return fmt.Errorf("%s: %w", what, err)
			}
		}
		return nil
	})
}

func (c *caller) call(row int, out *vector.Vector, args []*vector.Vector) error {
	if out.IsNull(row) {
		out.SetValue(row, types.Value{Null: true})
		return nil
	}
	for i, param := range c.in[c.first:] {
		param.SetZero()
		c.scratch = args[i].Value(row)
		if err := c.decoders[i](&c.scratch, param); err != nil {
			return err
		}
	}
	results := c.fn.Call(c.in)
	if len(results) == 2 && !results[1].IsNil() {
		return results[1].Interface().(error)
	}
	value, err := govalue.Encode(results[0], c.host.Result)
	out.SetValue(row, value)
	return err
}
