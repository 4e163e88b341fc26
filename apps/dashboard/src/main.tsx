import { render } from 'preact';
import { App } from './app.js';
import { keepScrollPositions } from './scroll.js';
import './style.css';

keepScrollPositions();
render(<App />, document.body);
