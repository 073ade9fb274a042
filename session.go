package shufsql

import (
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"
)

// A Session runs statements with settings of its own, as a connection does. It shares its engine's tables,
// functions and memory. It is safe for concurrent use, and need not be closed.
type Session struct{ session }

// A session gives its methods to both Session and Engine.
type session struct {
	engine *Engine

	settingsMu sync.Mutex
	hosts      settings // as the host's code set them
	current    settings // as SQL has changed those
}

// NewSession returns a session whose settings start as the options and the engine's Set made them.
func (e *Engine) NewSession() *Session {
	e.settingsMu.Lock()
	defer e.settingsMu.Unlock()
	return &Session{session{engine: e, hosts: e.hosts, current: e.hosts}}
}

// Set changes a setting for later statements. It differs from SQL's SET in that it may raise a limit, and that SQL's RESET returns to it.
func (s *session) Set(key, value string) error {
	return s.changeForHost(func(to *settings) error { return to.set(key, value) })
}

// Reset gives a setting the value that it had when the engine was opened.
func (s *session) Reset(key string) error {
	return s.changeForHost(func(to *settings) error { return to.reset(key, &s.engine.initial) })
}

func (s *session) changeForHost(change func(*settings) error) error {
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	if err := change(&s.hosts); err != nil {
		return err
	}
	return change(&s.current)
}

func (s *session) setBySQL(key, value string) error {
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	changed := s.current
	if err := changed.set(key, value); err != nil {
		return err
	}
	limit, wanted := s.hosts.maxSpillBytes, changed.maxSpillBytes
	if limit > 0 && (wanted == 0 || wanted > limit) && !s.engine.options.AllowRaisingLimits {
		return fmt.Errorf("raising %s over %s is %w: SQL may do so only with the option AllowRaisingLimits", key, humanize.IBytes(uint64(limit)), ErrNotAllowed)
	}
	s.current = changed
	return nil
}

func (s *session) resetBySQL(key string) error {
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	return s.current.reset(key, &s.hosts)
}

func (s *session) settings() settings {
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	return s.current
}
