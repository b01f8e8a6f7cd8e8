//! The endpoint as one route of a server that the app already has (7.1). End it with Ctrl-D.
use ambient_context::{Answer, Element, Provider, Role, binding::Responder};
use std::thread;
use tiny_http::{Header, Request, Response, Server};

const ROUTE: &str = "/ambient";

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let server = Server::http("127.0.0.1:0")?;
    let address = server.server_addr().to_ip().ok_or("not a TCP listener")?;

    let page = Element::new("page-1", Role::Page).title("Dashboard").focused();
    let answer = Answer::new(Element::new("app", Role::Application).title("Dashboard").child(page))?;
    let provider = Provider::builder("Dashboard", "1.0").route(address, ROUTE).start(move || Ok(answer.clone()))?;
    println!("pid {} at http://{address}", std::process::id());

    let responder = provider.responder();
    thread::spawn(move || {
        for request in server.incoming_requests() {
            let responder = responder.clone();
            thread::spawn(move || serve(request, &responder));
        }
    });
    std::io::stdin().lines().for_each(drop);
    Ok(())
}

fn serve(mut request: Request, responder: &Responder) -> std::io::Result<()> {
    // The route comes first: before logging, before CORS, before anything else that the app does.
    if request.url() == ROUTE {
        let (method, headers) = (request.method().clone(), request.headers().to_vec());
        let headers: Vec<_> = headers.iter().map(|h| (h.field.as_str().as_str(), h.value.as_str())).collect();
        let response = responder.respond(method.as_str(), &headers, request.as_reader());
        // `into_writer` first waits for the whole body, which a refusal must not do.
        if matches!(response.status, 401 | 403 | 405 | 413) {
            let headers = response.headers().iter().flat_map(|&(name, value)| Header::from_bytes(name, value));
            return request.respond(headers.fold(Response::empty(response.status), Response::with_header));
        }
        return response.write_http(request.into_writer());
    }
    request.respond(Response::from_string("The app's own pages.\n"))
}
