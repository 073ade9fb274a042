package shufsql

import (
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

// RegisterFunc lets SQL call a Go function, such as a func(string, int) (bool, error), by a name that no function has yet.
//
// Its parameters and result may be of the types that Named lists, other than interfaces and Valuers, and an error may follow the result.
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
	f := &goFunc{Host: function.Host{Name: strings.ToLower(name), Volatile: volatile}, engine: e, fn: reflect.ValueOf(fn)}
	if err := f.describe(); err != nil {
		return fmt.Errorf("cannot register the function %q: %w", name, err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.closing.Err() != nil:
		return ErrClosed
	case e.functions[f.Name] != nil || sql.IsBuiltIn(f.Name):
		return fmt.Errorf("cannot register the function %q: there is one of that name", name)
	}
	f.Open()
	functions := map[string]*function.Host{f.Name: &f.Host}
	maps.Copy(functions, e.functions)
	e.functions = functions
	return nil
}

type goFunc struct {
	function.Host
	engine   *Engine
	fn       reflect.Value
	decoders []govalue.Decoder
}

// describe fills in the rest from the function's type.
func (f *goFunc) describe() (err error) {
	if !regexp.MustCompile(`^[\pL_][\pL\d_]*$`).MatchString(f.Name) {
		return errors.New("a name is letters, digits and underscores")
	}
	if f.fn.Kind() != reflect.Func || f.fn.IsNil() || f.fn.Type().IsVariadic() {
		return errors.New("it must be a func with a fixed number of parameters")
	}
	t := f.fn.Type()
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != reflect.TypeFor[error]()) {
		return errors.New("it must return a value, or a value and an error")
	}
	for in := range t.Ins() {
		param, err := govalue.TypeOf(in)
		if err != nil {
			return err
		}
		decode, err := govalue.NewDecoder(param, in)
		if err != nil {
			return err
		}
		f.Params, f.decoders = append(f.Params, param), append(f.decoders, decode)
	}
	f.NewKernel = f.newKernel
	f.Result, err = govalue.TypeOf(t.Out(0))
	return err
}

func (f *goFunc) newKernel() function.Kernel {
	var in []reflect.Value
	scratch := new(types.Value)
	for t := range f.fn.Type().Ins() {
		in = append(in, reflect.New(t).Elem())
	}
	what := "the function " + f.Name
	return func(out *vector.Vector, args []*vector.Vector) error {
		for i, arg := range args {
			if !govalue.HoldsNull(in[i].Type()) {
				out.AddNulls(arg)
			}
		}
		return f.engine.callHost(what, func() error {
			for row := range out.Len() {
				if err := f.callFor(row, out, args, in, scratch); err != nil {
					return fmt.Errorf("%s: %w", what, err)
				}
			}
			return nil
		})
	}
}

func (f *goFunc) callFor(row int, out *vector.Vector, args []*vector.Vector, in []reflect.Value, scratch *types.Value) error {
	if out.IsNull(row) {
		out.SetValue(row, types.Value{Null: true})
		return nil
	}
	for i, decode := range f.decoders {
		in[i].SetZero()
		*scratch = args[i].Value(row)
		if err := decode(scratch, in[i]); err != nil {
			return err
		}
	}
	results := f.fn.Call(in)
	if len(results) == 2 && !results[1].IsNil() {
		return results[1].Interface().(error)
	}
	value, err := govalue.Encode(results[0], f.Result)
	out.SetValue(row, value)
	return err
}
