package plan

import (
	"bytes"
	"encoding/gob"
	"sync"
)

var registerNodes = sync.OnceFunc(func() {
	for _, n := range []Node{
		&Scan{}, &Values{}, &Series{}, &Shuffled{}, &Broadcast{}, &Filter{}, &Project{},
		&Expand{}, &Aggregate{}, &Sort{}, &Limit{}, &Exchange{}, &Join{}, &Build{}, &Window{}, &Unnest{}, &Union{}, &Draw{},
	} {
		gob.Register(n)
	}
})

// Encode returns the task as bytes, for the same build of the engine to decode.
func (t Task) Encode() ([]byte, error) {
	registerNodes()
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(t)
	return out.Bytes(), err
}

// DecodeTask is the inverse of Encode.
func DecodeTask(data []byte) (t Task, err error) {
	registerNodes()
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&t)
	return t, err
}
